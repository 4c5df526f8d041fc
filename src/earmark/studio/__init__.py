"""The studio: earmark in a browser. It needs the extra `earmark[studio]`.

`server` runs it behind `guard`. `page` lays out the controls, which call a visitor's `Workspace` as
`jobs`; `views` and `static/player.js` show the outcome.
"""
