"""The counties' part of the report: maps, the outlook, coverage and the test for migration."""
