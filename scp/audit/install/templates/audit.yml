name: scp audit@SLUG@
on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  scp-audit@SLUG@:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      FOLDER: @FOLDER@
    steps:
      @SETUP@
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # If an invariant runs a command, install what that command needs here.
      - name: Write the page
        run: scp-continuity audit -C "./$FOLDER" --fail-on never -o "$RUNNER_TEMP/audit.html"
      - uses: actions/upload-artifact@v6
        with:
          name: scp-audit@SLUG@
          path: ${{ runner.temp }}/audit.html
      - name: Audit
        run: scp-continuity audit -C "./$FOLDER" --fail-on warning --format github
