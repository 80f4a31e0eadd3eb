"""SVG files made from a seed, which mix the features that decide where a browser puts ink."""

import colorsys
import random

SIDE = 300


class Artist:
    def __init__(self, seed):
        self.random, self.definitions, self.rules, self.names = random.Random(seed), [], [], 0

    def picture(self):
        view = self.pick(
            'viewBox="0 0 100 100"',
            'viewBox="-10 5 120 90"',
            f'viewBox="0 0 90 120" {self.aspect()}',
        )
        body = "".join(self.node(3) for _ in range(3))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{SIDE}" height="{SIDE}" {view} fill="none" stroke="black" stroke-width=".4">'
            f"<style>{' '.join(self.rules)}</style><defs>{''.join(self.definitions)}</defs>"
            f'{body}<path d="M1 50h5"/></svg>'
        )

    def pick(self, *choices):
        return self.random.choice(choices)

    def numbers(self, count=1, low=5, high=95):
        return " ".join(f"{self.random.uniform(low, high):.2f}" for _ in range(count))

    def lengths(self, *names, low=5, high=60):
        units = ("", "", "%", "px", "pt")
        return " ".join(
            f'{name}="{self.numbers(1, low, high)}{self.pick(*units)}"' for name in names
        )

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def define(self, tag, attributes, body):
        name = self.name()
        self.definitions.append(f'<{tag} id="{name}" {attributes}>{body}</{tag}>')
        return name

    def aspect(self):
        aligned = self.pick("none", "xMinYMax", "xMidYMid slice", "xMaxYMin slice", "xMaxYMid meet")
        return f'preserveAspectRatio="{aligned}"'

    def path(self):
        text = f"M{self.numbers(4)}"
        for letter in "".join(self.random.choices([*"LHVCSQAM", "QT", "LZM"], k=4)):
            low, high = (-25, 25) if (relative := self.pick(True, False)) else (5, 95)
            count = {"H": 1, "V": 1, "C": 6, "S": 4, "Q": 4, "M": 4, "Z": 0}.get(letter, 2)
            arc = f"{self.numbers(3, 5, 40)} {self.pick(0, 1)}{self.pick(0, 1)}" * (letter == "A")
            text += (letter.lower() if relative else letter) + arc + self.numbers(count, low, high)
        return text.replace(" -", "-")

    def solid(self):
        return self.pick(
            f"rect {self.lengths('x', 'y')} {self.lengths('width', 'height', low=20)}",
            f"rect {self.lengths('x', 'y', 'width', 'height', self.pick('rx', 'ry'), low=12)}",
            f"circle {self.lengths('cx', 'cy', low=30)} {self.lengths('r', low=10, high=40)}",
            f"ellipse {self.lengths('cx', 'cy', 'rx', 'ry', low=15)}",
            'polygon points="50,10 75,85 12,38 88,38 25,85" fill-rule="{0}" clip-rule="{0}"'.format(
                self.pick("evenodd", "evenodd", "nonzero")
            ),
        )

    def shape(self):
        open_shape = self.pick(
            f'path d="{self.path()}"',
            f'polyline points="{self.numbers(8)}"',
            f"line {self.lengths('x1', 'y1', 'x2', 'y2', high=95)}",
        )
        colour = bytes(round(255 * c) for c in colorsys.hsv_to_rgb(self.names * 0.618, 0.7, 0.9))
        self.names += 1
        return self.pick(
            lambda: open_shape,
            lambda: open_shape,
            self.solid,
            lambda: f'{self.solid()} fill="#{colour.hex()}" stroke="none"',
            lambda: f'{self.solid()} fill="white" stroke="none"',
            lambda: f'{self.solid()} stroke-dasharray="9 6 4" stroke-dashoffset="{self.numbers()}"',
            lambda: f"{open_shape} {self.marker()}",
        )()

    def marker(self):
        orient = self.pick("auto", "auto-start-reverse", "30")
        size = self.pick(
            'markerWidth="30" markerHeight="20"',
            'markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="9"',
        )
        attributes = f'orient="{orient}" {size} viewBox="0 0 10 10" refX="3" refY="5"'
        name = self.define("marker", attributes, '<path d="M1 1L9 5L1 9L3 30"/>')
        return " ".join(f'marker-{at}="url(#{name})"' for at in ("start", "mid", "end"))

    def transform(self):
        origin = self.pick("center", "right top", "30% 40px", "bottom")
        return self.pick(
            f'transform="rotate({self.numbers(3)})"',
            f'transform="translate({self.numbers(2, -20, 20)})scale(.8,1.1)"',
            f'transform="skewX({self.numbers(1, -30, 30)}) , matrix(-1 .1 .2 1 90 0)"',
            f'transform="rotate({self.numbers()})" transform-origin="{origin}"',
            f'style="transform:rotate(.1turn) translate(10%,5px);transform-origin:{origin}"',
            f'style="transform:scale(.7) rotate(20deg);transform-origin:{origin};'
            'transform-box:fill-box"',
            'style="transform:translate(20,20)"',
        )

    def stencil(self):
        solids = "".join(f"<{self.solid()}/>" for _ in range(self.pick(1, 2)))
        if solids.count("<") > 1:  # Chromium joins an even-odd shape to another wrongly
            solids = solids.replace("evenodd", "nonzero")
        in_box = '<circle cx=".5" cy=".4" r=".45"/>'
        cutout = f'<rect width="100" height="100" fill="white"/><{self.solid()} fill="black"/>'
        tag, attributes, body = self.pick(
            ("clipPath", "", solids),
            ("clipPath", 'transform="rotate(20 50 50)"', solids),
            ("clipPath", 'clipPathUnits="objectBoundingBox"', in_box),
            ("mask", 'stroke="none"', cutout),
        )
        name = self.define(tag, attributes, body)
        return f'{"mask" if tag == "mask" else "clip-path"}="url(#{name})"'

    def styled(self):
        name = self.name()
        hide = self.pick(
            "display:none", "visibility:hidden", "opacity:0", "stroke-width:0;fill:none"
        )
        self.rules += self.pick(
            [f".{name}{{{hide}}}"],
            [f".{name}>*:first-child{{{hide}}}"],
            [f"svg .{name}{{display:inline}}", f".{name}{{display:none}}"],
            [f".{name}{{display:none!important}}", f"svg .{name}{{display:inline}}"],
            [f"@media print{{.{name}{{{hide}}}}}"],
            [f".{name}{{visibility:hidden}}", f".{name}>*+*{{visibility:visible}}"],
            [f".{name}{{--ink:none;stroke:var(--ink,red);fill:none}}"],
        )
        return f'class="a {name}"'

    def node(self, depth):
        kinds = ("g", "g", "svg", "symbol", "use", "switch", "shape") if depth else ("shape",)
        kind = self.pick(*kinds)
        extra = self.pick(str, str, self.transform, self.transform, self.stencil, self.styled)()
        if kind == "shape":
            return f"<{self.shape()} {extra}/>"
        body = "".join(self.node(self.random.randrange(depth)) for _ in range(2))
        place = self.lengths("x", "y", low=0, high=30)
        size = self.lengths("width", "height", low=50, high=90)
        port = f'{self.aspect()} overflow="{self.pick("hidden", "visible")}" '
        port += self.pick('viewBox="5 10 90 80"', "")
        if kind == "svg":
            return f"<g {extra}><svg {place} {size} {port}>{body}</svg></g>"
        if kind in ("symbol", "use"):
            name = self.define(*(("symbol", port) if kind == "symbol" else ("g", "")), body)
            return f'<use {self.pick("href", "xlink:href")}="#{name}" {place} {size} {extra}/>'
        unmet = self.pick(
            'systemLanguage="xx"', 'requiredExtensions="urn:a"', 'requiredExtensions=""'
        )
        return f'<{kind} {extra}><path d="M0 0L99 99" {unmet}/>{body}</{kind}>'
