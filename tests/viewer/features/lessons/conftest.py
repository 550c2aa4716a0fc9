import pytest


@pytest.fixture
def lessons(user):
    return user.window.lessons
