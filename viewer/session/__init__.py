"""The session, the task runner and commands."""
