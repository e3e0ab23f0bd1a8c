"""Sphinx's settings for the site. Nothing here may make a page ask the network for anything."""

from pathlib import Path

project = html_title = Path(__file__).with_name("title.txt").read_text("utf-8")
language = "en"
extensions = ["myst_parser"]
myst_heading_anchors = 4
highlight_language = "text"
smartquotes = False  # error messages and options must stay exactly as they are
suppress_warnings = ["misc.highlighting_failure"]

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["torchbook.css"]
html_js_files = [
    (name, {"defer": "defer"}) for name in ("language_data.js", "index.js", "search.js")
]
templates_path = ["theme"]
html_copy_source = html_show_copyright = html_use_index = False
