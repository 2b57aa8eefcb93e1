from pathlib import Path


def test_a_folder_of_answers_is_marked_into_one_table_and_a_bad_one_holds_up_no_other(cli):
    answers = {
        "=ann.csv": "week,kind\n13,mode_shift\n",  # the change is in week 12
        "bob/alarms.csv": "week\n3\n19\n",
        "cy.csv": "week\nsoon\n",
        ".DS_Store": "\0",
    }
    Path("class/bob").mkdir(parents=True)
    for name, text in answers.items():
        Path("class", name).write_text(text)
    code, out, err = cli("score", "class", "driver-starts-cycling", "--out", "marks.csv")
    assert (code, "1 of 3 hand-ins could not be read" in err) == (2, True)
    assert [" ".join(line.split()) for line in out.splitlines()[1:3]] == [
        "=ann.csv 1 of 1 1 1.0 weeks 0",
        "bob/alarms.csv 0 of 1 0 2",
    ]
    assert "cy.csv          not read: line 2: 'soon' is no week" in out
    lines = Path("marks.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines[0] == "answer,found,changes,right_kind,mean_delay_weeks,false_alarms,problem"
    assert not lines[1].lstrip('"').startswith("=")
    assert cli("score", "class", "driver-starts-cycling", "--out", "class/marks.csv").code == 2
    assert not Path("class/marks.csv").exists()
