"""A checked proof in words: `outline` follows its tree, `notation` writes its formulas, and `telling` its lines."""
