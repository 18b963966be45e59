"""The fixtures that tests in e2e/ and kernel/ share."""
import pytest
from board import Board
from guest import Guest
from targets import TARGETS


@pytest.fixture(scope="module", params=TARGETS, ids=str)
def board_guest(request):
    with Guest(request.param, cpus=Board.CPUS) as booted:
        yield booted


@pytest.fixture
def board(board_guest):
    board = Board(board_guest)
    yield board
    board.stop()
