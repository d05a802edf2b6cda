"""The searches for statements with O(...): a constant and its proof, or arguments that defeat every constant."""
