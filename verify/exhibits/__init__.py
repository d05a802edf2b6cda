"""Tables, plots and formulas as data, for the report and the terminal to draw."""
