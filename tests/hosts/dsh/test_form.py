import pytest

from dsh_spotter.app.registry import discover
from dsh_spotter.config.document import Document
from dsh_spotter.hosts.dsh.form import read_form, save_form

SCHEMA = discover().schema
RULES = """\
# The top.
autoReview:
  riskRules:
    - pattern: deploy  # ask me
      policy: human
    - {pattern: drop, policy: never}
"""


class Form:
    def __init__(self, home, text):
        home.create()
        self.path = home.config
        if text is not None:
            self.path.write_text(text)
        self.read = read_form(self.path, SCHEMA)
        self.values = self.read.get("values")

    def save(self):
        return save_form(self.path, SCHEMA, self.read["revision"], self.values)

    @property
    def written(self):
        return Document.read(self.path).values()


@pytest.fixture
def opened(home):
    return lambda text=None: Form(home, text)


def test_an_untouched_form_writes_nothing(opened):
    form = opened()
    assert set(form.values) == {"todoGuard", "loopGuard", "autoReview", "advisor", "team"}
    assert form.save() == {"saved": []}
    assert not form.path.exists()


def test_only_what_changed_is_written_so_that_defaults_stay_defaults(opened):
    form = opened()
    form.values["autoReview"]["circuitBreaker"]["windowSize"] = 12
    assert form.save() == {"saved": ["autoReview.circuitBreaker.windowSize"]}
    assert form.written == {"version": 1, "autoReview": {"circuitBreaker": {"windowSize": 12}}}


def test_an_emptied_field_goes_back_to_its_default(opened):
    form = opened("todoGuard: {enabled: false, blockAfterCalls: 20}\n")
    form.values["todoGuard"]["blockAfterCalls"] = None
    form.save()
    assert form.written == {"todoGuard": {"enabled": False}}


def test_an_edit_inside_a_list_keeps_its_comments(opened):
    form = opened(RULES)
    form.values["autoReview"]["riskRules"][1]["pattern"] = "truncate"
    form.save()
    assert form.path.read_text() == RULES.replace("drop", "truncate")


@pytest.mark.parametrize("rearrange", [list.reverse, list.pop, lambda rules: rules.append(rules[0])])
def test_a_rearranged_list_reads_back_as_it_was_saved(opened, rearrange):
    form = opened(RULES)
    rearrange(form.values["autoReview"]["riskRules"])
    form.save()
    assert opened().values == form.values
    assert form.path.read_text().startswith("# The top.\n")


def test_removing_one_default_server_keeps_the_other(opened):
    form = opened()
    del form.values["team"]["mcpServers"]["gh_grep"]
    form.save()
    assert list(opened().values["team"]["mcpServers"]) == ["context7"]


def test_one_tools_policy_is_written_without_those_of_the_default_tools(opened):
    form = opened()
    form.values["autoReview"]["toolsPolicy"]["overrides"]["bash"] = "human"
    form.save()
    assert form.written["autoReview"] == {"toolsPolicy": {"overrides": {"bash": "human"}}}


def test_sections_that_the_form_does_not_hold_are_left_alone(opened):
    form = opened("loopGuard: {repeats: 5}\nplugins:\n  absent: {key: 1}\n")
    before = form.written
    del form.values["loopGuard"]
    form.values["todoGuard"]["enabled"] = False
    form.save()
    assert form.written == before | {"todoGuard": {"enabled": False}}


def test_a_save_over_a_newer_file_is_refused(opened):
    form = opened(RULES)
    form.path.write_text(newer := RULES + "# One more thought.\n")
    form.values["todoGuard"]["enabled"] = False
    assert form.save() == {"stale": True}
    assert form.path.read_text() == newer


def test_every_error_is_named_by_its_field_and_nothing_is_written(opened):
    form = opened(RULES)
    form.values["autoReview"]["riskRules"][1]["pattern"] = "("
    form.values["advisor"] |= {"enabled": True, "provider": "local", "model": " "}
    form.values["todoGuard"]["enabled"] = False
    assert set(form.save()["fields"]) == {"autoReview.riskRules.1.pattern", "advisor.model"}
    assert form.path.read_text() == RULES


def test_an_advisor_that_the_file_leaves_without_a_model_does_not_hold_up_other_sections(opened):
    form = opened("advisor: {enabled: true}\n")
    form.values["todoGuard"]["enabled"] = False
    assert form.save() == {"saved": ["todoGuard.enabled"]}


def test_a_file_that_does_not_load_has_an_error_and_no_values(opened):
    form = opened("todoGuard:\n  enabld: false\n")
    assert form.values is None
    assert "config.yaml:2" in form.read["error"]


def test_it_resolves_the_chosen_team_and_shows_what_roles_inherit(opened):
    read = opened("team:\n  use: Small change\n  configurations: {small: {name: Small change}}\n").read
    assert read["chosenTeam"] == "small"
    assert (read["builtInRoles"]["oracle"]["readOnly"], read["builtInRoles"]["fixer"]["readOnly"]) == (
        True,
        False,
    )
