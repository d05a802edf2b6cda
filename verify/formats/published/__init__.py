"""The formats in which planners and model checkers publish MDPs."""
