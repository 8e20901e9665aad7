from search.support.difference import differences


def test_changes_are_named_by_dotted_key_and_as_one_would_type_them():
    old = {"domain": {"goal": "é", "size": 3}, "search": {"name": "beam", "width": 4}, "first": None}
    new = {"domain": {"goal": "ü", "size": 3}, "search": {"name": "astar", "weight": 1}, "tied": True}
    assert differences(old, new) == {
        "domain.goal": 'domain.goal was "é", is "ü"',
        "search.name": 'search.name was "beam", is "astar"',
        "tied": "tied was null, is true",
    }
