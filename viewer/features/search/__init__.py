"""Search of the installed fonts for the characters that the drawing resembles."""
