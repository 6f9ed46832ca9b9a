"""Read and point at a page in the browser."""


def traces(page, plot):
    """Without those that only fill the legend or catch the pointer."""
    drawn = page.locator(plot).evaluate("plot => plot.data")
    return {trace["name"]: trace for trace in drawn if trace["x"] != [None] and "name" in trace}


def column(page, section, position):
    return page.locator(f"{section} tbody td:nth-child({position})").all_inner_texts()


def centre(page, plot, name):
    """Where the first point of a trace is on the screen."""
    page.locator(plot).scroll_into_view_if_needed()
    return page.locator(plot).evaluate(
        """(plot, name) => {
            const drawn = [...plot.querySelectorAll(".scatterlayer .trace")];
            const trace = drawn.find((each) => each.__data__[0].trace.name === name);
            const box = trace.querySelector(".point").getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        name,
    )


def point_at(page, plot, name):
    page.mouse.move(*centre(page, plot, name))
    return page.locator(f"{plot} .hovertext")
