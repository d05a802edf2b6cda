"""A lemma's formula as a proposition about real numbers. It knows no tactic, and no proof."""
