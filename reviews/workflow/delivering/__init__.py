"""Taking a recorded verdict, or an operator's order, to the graph."""
