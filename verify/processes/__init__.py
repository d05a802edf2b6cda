"""Worker processes, which never outlive the command. The pool is loky's, as joblib ships it."""
