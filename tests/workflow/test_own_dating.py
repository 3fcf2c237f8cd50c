from periodlab.core.tables import read_table
from periodlab.grammar.dating.model import Dating
from tests.fixtures.real_novels import book
from tests.workflow.study import Study


def test_the_year_is_refitted_on_a_users_books_beside_a_scale_of_years(tmp_path):
    (tmp_path / "ball.txt").write_text(book("chesterton-ball")[:12_000])
    (tmp_path / "mine.csv").write_text("file,author,year\nball.txt,Nobody Else,1699\n")
    corpora = [{"name": "reference", "counts": "resources/reference"}, {"name": "mine", "manifest": "mine.csv"}]
    calibration = {"period": {"years": [1750, 1800]}, "modern": {"years": [1900, 1940]}}
    period = {"calibration": calibration, "dating": {"groups": ["c18", "mine"]}}
    work = Study(tmp_path, {"corpora": corpora, "period": period}).run("results/period/scores.csv")
    assert "49 of 49 texts have a year" in work.output

    model, scores = (
        Dating.load(tmp_path / "results/scale/dating.npz"),
        read_table(tmp_path / "results/period/scores.csv"),
    )
    assert (model.years[0], model.years[-1], model.min_tokens) == (1699, 1797, 76)
    assert scores["year"].between(1699, 1797).all()
    assert scores["side"].eq("period").equals(scores["published"].between(1750, 1800).astype(bool))
