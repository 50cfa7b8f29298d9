"""Setting Max up, for any front end: the interview, the choice of a model, and its first reply."""
