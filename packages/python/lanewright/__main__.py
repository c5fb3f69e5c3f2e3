"""Starts the command, which stays beside the driver so that `lanewright exec` finds it."""

import os
import sys
from typing import NoReturn

from lanewright import COMMAND


def main() -> NoReturn:
    os.execv(COMMAND, [COMMAND.name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
