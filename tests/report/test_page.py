from clinray.report.page import drawing, image, render


def test_text_stays_text_and_nothing_may_load():
    page = render("page.html", title="<script>alert(1)</script>", synthetic=False)
    assert "<script>" not in page
    assert "default-src &#39;none&#39;" in page
    assert "Synthetic data" not in page
    assert "Synthetic data" in render("page.html", title="Risk", synthetic=True)


def test_a_figure_takes_dollars_literally_and_repeats_exactly():
    def draw():
        with drawing() as figure:
            figure.subplots().set_title(r"$\notacommand{$")
            return image(figure, 'a "plot"')

    assert draw() == draw()
    assert 'alt="a &#34;plot&#34;" src="data:image/svg+xml;base64,' in draw()
