"""The parts of an audit's report, as blocks that the page, the Markdown and the terminal choose from."""
