"""Lights Out from the command line."""


def test_random_boards_carry_their_optima_and_the_shipped_model_reaches_them(hstar, table):
    hstar("solve domain=lightsout instances=random:3 seed=7 out=exact")
    hstar("solve domain=lightsout instances=random:3 seed=7 heuristic=learned out=learned")
    proved, found = table("exact/results.csv"), table("learned/results.csv")
    assert all(row["cost"] == row["lower_bound"] == row["optimal"] for row in proved)
    assert [row["cost"] for row in found] == [row["cost"] for row in proved]
    assert "unsolvable: an odd number of the cells" in hstar(f"solve domain=lightsout state=1{'0' * 24}")
