"""How `evaluate` and `plan` reach their numbers: searches propose, and the functions of `theories/mdps` decide."""
