"""`spotter web` as a command."""

import signal

from support.web import Web
from support.world import todo_write, wait_for

from dsh_spotter.testing import say


def test_it_serves_a_supervised_ui_and_leaves_nothing_running(world, browser):
    web = Web(world)
    web.open(browser).run([todo_write("pending"), say("Done."), todo_write("completed"), say("Reconciled.")])
    assert web.output.count("\n") == 1, "the host has nothing to warn of"
    web.process.send_signal(signal.SIGHUP)
    web.process.wait(30)
    wait_for(lambda: not world.processes())


def test_dsh_judges_its_own_flags(world):
    assert "--no-such-flag" in world.spotter("web", "--no-such-flag", code=1).stderr


def test_a_bad_config_stops_it_before_the_host_starts(world):
    world.configure(todoGuard={"enabld": False})
    assert "did you mean enabled?" in world.spotter("web", code=2).stderr
    assert not world.dsh_home.exists()
