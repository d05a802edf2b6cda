"""The checker's rules. Importing a module registers its rule, so this list is all that the checker accepts."""
