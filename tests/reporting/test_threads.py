from concurrent.futures import ThreadPoolExecutor

import matplotlib

import binwright as bw


def test_concurrent_reports_are_identical_and_restore_matplotlib_settings(loans):
    X, y = loans[0][["bureau_score"]], loans[1]
    card = bw.Scorecard(special=[-9]).fit(X, y)
    with matplotlib.rc_context({"font.size": 17}):
        settings = matplotlib.rcParams.copy()
        expected = card.report(X, y)
        with ThreadPoolExecutor(3) as pool:
            pages = list(pool.map(lambda _: card.report(X, y), range(3)))
        assert matplotlib.rcParams.copy() == settings
    assert set(pages) == {expected}
