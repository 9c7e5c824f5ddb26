name: scp merge@SLUG@
on:
  push:
    branches: [@TRUNK@]
  workflow_dispatch:
permissions:
  contents: write
concurrency: scp-merge@SLUG@
jobs:
  scp-merge@SLUG@:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      FOLDER: @FOLDER@
    steps:
      @SETUP@
      - uses: actions/checkout@v6
        with:
          ref: @TRUNK@
          fetch-depth: 0
      - name: Apply the deferred proposals
        run: |
          cd "./$FOLDER"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          status=0
          scp-continuity merge || status=$?
          # One proposal that waits or conflicts does not hold back those that were applied.
          if [ "$status" -le 3 ]; then
            git add --all .
            if ! git diff --cached --quiet; then
              git commit --message "Apply deferred proposals"
              git push || { git pull --rebase && git push; }
            fi
          fi
          [ "$status" -eq 0 ] || [ "$status" -eq 3 ]
