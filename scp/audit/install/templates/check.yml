name: scp check@SLUG@
on:
  pull_request:
    # A pull request that is pointed at another base is "edited".
    types: [opened, synchronize, reopened, edited]
permissions:
  contents: read
jobs:
  scp-check@SLUG@:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      @SETUP@
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # If an invariant runs a command, install what that command needs here.
      - name: Gate the pull request
        env:
          FOLDER: @FOLDER@
          BASE: ${{ github.base_ref }}
        run: scp-continuity check -C "./$FOLDER" --base "refs/remotes/origin/$BASE" --format github
