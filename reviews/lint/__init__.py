"""Finds unsafe placement around `interrupt()`. It reads source text, and never imports or runs it."""

from reviews.lint.command import lint_file, main
from reviews.lint.findings import Finding

__all__ = ["Finding", "lint_file", "main"]
