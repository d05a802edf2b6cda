"""The return of a given policy: its law, its sketches and brackets of them."""
