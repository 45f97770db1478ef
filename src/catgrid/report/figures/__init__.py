"""Draws a document’s exhibits as SVG."""
