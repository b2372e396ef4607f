from geoplace.cli import main

main()
