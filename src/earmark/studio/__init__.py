"""The studio: earmark in a browser. It needs the extra `earmark[studio]`.

`server` runs it behind `guard`. `page` lays out the controls, whose `actions` call a visitor's
`Workspace` as `jobs`. `views`, `routes` and the scripts in `static/` show the outcome.
"""
