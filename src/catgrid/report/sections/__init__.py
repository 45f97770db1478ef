"""What the report says, a module per topic. These build a document and write no files."""
