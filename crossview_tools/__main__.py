from crossview_tools.cli import main

main()
