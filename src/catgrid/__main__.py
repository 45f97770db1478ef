from catgrid.cli import main

main()
