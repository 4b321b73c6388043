"""`benchwright view`: the warehouse in a browser. `app` lists the addresses, and `pages` has a module for each page."""
