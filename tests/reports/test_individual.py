from playwright.sync_api import expect

import fairsweep
from fairsweep.reports.page import write_report
from tests.people import people


def test_without_groups_the_page_speaks_of_similar_people(root, show, capsys):
    data = fairsweep.from_frames(people(300).drop(columns="sex"), id="person", label="repaid")
    words = "fairness=inform", "trainer.epochs=30", "hydra.launcher.n_jobs=1"
    for weight in (0, 2):
        fairsweep.run(data, *words, f"fairness.weight={weight}", seeds=[0], output_dir=root)
    assert "NDCG of a random model is" in capsys.readouterr().out

    page = show(write_report(root))
    expect(page.locator("#limit-name")).to_have_text("Largest individual bias that you accept")
    expect(page.locator("#advice")).to_contain_text("How far apart it ranks similar people")
    expect(page.locator("#gaps button")).to_have_text(["Individual bias"])
    expect(page.locator("#metrics")).to_contain_text("NDCG of a random model")
    expect(page.locator("#audit")).to_contain_text("Similar people")
    shown = page.locator("main").inner_text()
    assert "ΔSP" not in shown
    assert "by group" not in shown
