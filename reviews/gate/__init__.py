"""What graph authors import. Needs no Django."""
