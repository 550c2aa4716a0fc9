"""``python -m contourmap.viewer`` is the ``contourmap`` command."""

from contourmap.viewer.cli.main import main

raise SystemExit(main())
