"""Drawing and reloading in Firefox."""

from firefox_driver import firefox_at
from pad_driver import READY, running_pad, waiting_for
from pad_ink import kinds_in, showing, writing


def test_ink_is_drawn_and_outlasts_a_reload(program, tmp_path):
    ink = writing(400)[::5]
    is_shown = (
        f"count('samples') === {len(ink)} && {showing(kinds_in([ink], 1))}"
        " && isBlank($('moving')) && !isBlank($('settled')) && $('kept').textContent.endsWith('%')"
    )
    with firefox_at(program("firefox-esr"), tmp_path) as firefox, running_pad() as pad:
        firefox.go(pad.address)
        firefox.evaluate(waiting_for(READY))
        firefox.draw(ink)
        firefox.evaluate(waiting_for(is_shown))
        firefox.ask("browsingContext.reload", context=firefox.tab, wait="complete")
        firefox.evaluate(waiting_for(is_shown))
        assert firefox.evaluate("notice.textContent") == ""
