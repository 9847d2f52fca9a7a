from detectllm.cli import main

main(prog_name="detectllm")
