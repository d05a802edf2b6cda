"""What public calls hand to users: the objects, their words and their JSON. No rule of the checker reaches them."""
