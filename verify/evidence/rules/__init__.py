"""The checker's rules. A module here is all that it takes for the checker to accept one."""
