"""A Markdown extension that converts `$...$` and `$$...$$` to MathML, which needs no script."""

from latex2mathml.converter import convert
from markdown import Extension
from markdown.inlinepatterns import InlineProcessor

FORMULA_PATTERN = r"(?P<delimiter>\$\$?)(?P<latex>[^$]+)(?P=delimiter)"
PRIORITY = 185  # after code spans (190), and before backslash escapes (180)


class FormulaProcessor(InlineProcessor):
    def handleMatch(self, match, data):
        display = "block" if match["delimiter"] == "$$" else "inline"
        return self.md.htmlStash.store(convert(match["latex"], display=display)), *match.span()


class MathMLExtension(Extension):
    def extendMarkdown(self, md):
        md.inlinePatterns.register(FormulaProcessor(FORMULA_PATTERN, md), "mathml", PRIORITY)


makeExtension = MathMLExtension
