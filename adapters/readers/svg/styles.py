"""The CSS cascade, for the properties that decide where ink is and what colour it has."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from stream_seg.adapters.extras import needs
from stream_seg.adapters.readers.svg import values
from stream_seg.adapters.readers.svg.values import Colour
from stream_seg.adapters.readers.xml_tree import Element

with needs("svg"):
    import cssselect2
    import tinycss2

Report = Callable[[Element, str, str], None]
"""Is told of a name and a value that were not understood, or cannot be followed."""


class Computed(dict[str, Any]):
    """An element's properties. Elements that are styled alike share one."""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


class Property(NamedTuple):
    parse: Callable[[str], Any]
    initial: Any
    inherited: bool = False


def _keyword(*known: str) -> Callable[[str], str]:
    return lambda text: known[known.index(text.lower())]


def _size(text: str) -> str:
    """It stays text, since what a percentage is of depends on the element."""
    if values.length(text, 1) < 0:
        raise ValueError(text)
    return text


def _dashes(text: str) -> tuple[str, ...]:
    return () if text == "none" else tuple(map(_size, values.words(text)))


def _css_transform(text: str) -> str | None:
    """Browsers pass over one that lacks its units, as only the attribute may."""
    values.transform(text, 1 + 1j)
    for arguments in re.findall(r"(?:translate|rotate|skew)\w*\(([^)]*)", text):
        if any(
            amount and not unit for amount, unit in map(values.quantity, values.words(arguments))
        ):
            raise ValueError(text)
    return text


BLACK = Colour("#000000")
MARKERS = ("marker-start", "marker-mid", "marker-end")
_RULES = _keyword("nonzero", "evenodd")
_ATTRIBUTES = {
    "color": Property(values.colour, BLACK, True),
    "fill": Property(values.paint, BLACK, True),
    "fill-opacity": Property(values.fraction, 1.0, True),
    "fill-rule": Property(_RULES, "nonzero", True),
    "stroke": Property(values.paint, None, True),
    "stroke-opacity": Property(values.fraction, 1.0, True),
    "stroke-width": Property(_size, "1", True),
    "stroke-linecap": Property(_keyword("butt", "round", "square"), "butt", True),
    "stroke-dasharray": Property(_dashes, (), True),
    "stroke-dashoffset": Property(str, "0", True),
    "visibility": Property(_keyword("visible", "hidden", "collapse"), "visible", True),
    "clip-rule": Property(_RULES, "nonzero", True),
    "font-size": Property(str, values.FONT_SIZE, True),
    **{name: Property(values.link, None, True) for name in MARKERS},
    "display": Property(str.lower, "inline"),
    "opacity": Property(values.fraction, 1.0),
    "overflow": Property(str.lower, "hidden"),
    "clip-path": Property(values.link, None),
    "mask": Property(values.link, None),
    "mask-type": Property(_keyword("luminance", "alpha"), "luminance"),
    "stop-color": Property(values.colour, BLACK),
    "stop-opacity": Property(values.fraction, 1.0),
    "transform-origin": Property(str, None),
    "vector-effect": Property(_keyword("none", "non-scaling-stroke"), "none"),
    "filter": Property(_keyword("none"), "none"),
}
_GEOMETRY = ("x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "d")
# These move ink, and are only reported.
_NOT_FOLLOWED = ("rotate", "scale", "translate", "offset-path", "animation", "animation-name")
# The attributes of the same names are read where they are used, as few elements share them.
_PROPERTIES = _ATTRIBUTES | {
    "transform": Property(_css_transform, None),
    "transform-box": Property(_keyword("view-box", "fill-box", "content-box"), "view-box"),
    "mix-blend-mode": Property(str.lower, "normal"),
    "background-color": Property(values.colour, None),
    **{name: Property(str, None) for name in _GEOMETRY},
    **{name: Property(_keyword("none"), "none") for name in _NOT_FOLLOWED},
}
_SHORTHANDS = {"marker": MARKERS, "background": ("background-color",)}
_STYLING = {*_ATTRIBUTES, "style"}
INITIAL = Computed({name: one.initial for name, one in _PROPERTIES.items()})
_NOT_INHERITED = {name: one.initial for name, one in _PROPERTIES.items() if not one.inherited}

_MEDIA = {"": True, "all": True, "screen": True, "only screen": True, "print": False}
_MEDIA |= {"(prefers-color-scheme:light)": True, "(prefers-color-scheme:dark)": False}
_HARMLESS_RULES = ("charset", "font-face", "keyframes", "-webkit-keyframes", "namespace", "page")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_DEEPEST_VARIABLE, _LONGEST_VALUE = 8, 1000


class Declaration(NamedTuple):
    important: bool
    name: str
    text: str


_Block = tuple[Declaration, ...]


class Cascade:
    def __init__(self, root: Element, report: Report) -> None:
        self._report = report
        self._computed: dict[Any, Computed] = {}
        self._matched: dict[Element, dict[Element, _Block]] = {}
        self._matcher, self._has_rules = cssselect2.Matcher(), False
        sheets: list[Any] = [one for one in root.iter("style") if self._applies(one)]
        for sheet in sheets:
            for rule in self._rules(sheet, tinycss2.parse_stylesheet(sheet.text or "", True, True)):
                try:
                    selectors = cssselect2.compile_selector_list(rule.prelude)
                except cssselect2.SelectorError:
                    report(sheet, "selector", tinycss2.serialize(rule.prelude))
                    continue
                if declarations := _declarations(rule.content):
                    for selector in selectors:
                        self._matcher.add_selector(selector, declarations)
                    self._has_rules = True

    def _applies(self, sheet: Any, media: str | None = None) -> bool:
        queries = sheet.get("media", "") if media is None else media
        found = {_MEDIA.get(one.strip().replace(": ", ":")) for one in queries.lower().split(",")}
        if None in found and True not in found:
            self._report(sheet, "@media", queries)
        return True in found and sheet.get("type", "") in ("", "text/css")

    def _rules(self, sheet: Element, rules: list[Any]) -> Iterator[Any]:
        for rule in rules:
            if rule.type == "qualified-rule":
                yield rule
            elif rule.type == "at-rule" and rule.lower_at_keyword not in _HARMLESS_RULES:
                prelude = tinycss2.serialize(rule.prelude)
                if rule.lower_at_keyword != "media":
                    self._report(sheet, f"@{rule.at_keyword}", prelude)
                elif self._applies(sheet, prelude):
                    yield from self._rules(sheet, tinycss2.parse_rule_list(rule.content or []))

    def style(self, element: Element, parent: Computed, tree: Element) -> Computed:
        """`tree` is the root, or what a `use` has copied: selectors see nothing outside it."""
        own = tuple(item for item in element.attrib.items() if item[0] in _STYLING)
        matched = self._matches(tree)[element] if self._has_rules else ()
        if (found := self._computed.get(key := (id(parent), own, matched))) is None:
            found = self._computed[key] = self._compute(element, parent, matched)
        return found

    def _matches(self, tree: Element) -> dict[Element, _Block]:
        if tree not in self._matched:
            self._matched[tree] = {
                node.etree_element: tuple(
                    declaration
                    for _, _, pseudo_element, block in self._matcher.match(node)
                    for declaration in (() if pseudo_element else block)
                )
                for node in cssselect2.ElementWrapper.from_xml_root(tree).iter_subtree()
            }
        return self._matched[tree]

    def _compute(self, element: Element, parent: Computed, matched: _Block) -> Computed:
        """Declarations are taken from the weakest on, so one that is not understood yields."""
        declared = [Declaration(False, *one) for one in element.items() if one[0] in _ATTRIBUTES]
        declared += matched + _declarations(element.get("style"))
        declared.sort(key=lambda one: one.important)
        style = Computed(parent | _NOT_INHERITED)
        style |= {name: text for _, name, text in declared if name.startswith("--")}
        for _, name, text in declared:
            if name == "nested rule":
                self._report(element, name, text)
            elif (known := _PROPERTIES.get(name)) and text:
                try:
                    style[name] = _value(known, _substituted(text, style).strip(), parent[name])
                except ValueError:
                    self._report(element, name, text)
        if not isinstance(style["color"], Colour):
            style["color"] = parent["color"]
        if isinstance(size := style["font-size"], str):
            try:
                style["font-size"] = values.length(size, parent["font-size"], parent["font-size"])
            except ValueError:  # it matters only to a length in ems, which is reported
                style["font-size"] = math.nan
        return style


def _value(known: Property, text: str, inherited: Any) -> Any:
    if text == "inherit" or (text in ("unset", "revert") and known.inherited):
        return inherited
    return known.initial if text in ("initial", "unset", "revert") else known.parse(text)


def _substituted(text: str, style: Computed) -> str:
    for _ in range(_DEEPEST_VARIABLE):
        if "var(" not in text:
            return text
        if len(text) > _LONGEST_VALUE:
            break
        text = _VARIABLE.sub(lambda found: style.get(found[1]) or found[2] or "unset", text)
    raise ValueError(text)


def _declarations(block: Any) -> _Block:
    found = []
    for one in tinycss2.parse_blocks_contents(block, True, True) if block else ():
        if one.type == "declaration":
            name = one.name if one.name.startswith("--") else one.lower_name
            if name in _PROPERTIES or name in _SHORTHANDS or name.startswith("--"):
                text = tinycss2.serialize(token for token in one.value if token.type != "comment")
                names = _SHORTHANDS.get(name, (name,))
                found += [Declaration(one.important, name, text) for name in names]
        elif one.type != "error":
            found.append(Declaration(False, "nested rule", tinycss2.serialize(one.prelude)))
    return tuple(found)
