"""Work over a project, with progress and cancel. The window and the command line run the same jobs."""
