"""From a request to a plan of jobs. Imports stay light here: every command pays for them."""
