"""`hepanode user`."""

import sys
from typing import Annotated

import typer

from dicom_node.cli.options import ConfigFile, new_group, print_table, writing
from dicom_node.store.roles import Role

app = new_group("Manage the console's accounts. A password is asked for, or read from standard input.")
Name = Annotated[str, typer.Argument(metavar="NAME")]


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))


@app.command()
def add(
    name: Name,
    config: ConfigFile,
    role: Annotated[
        Role,
        typer.Option(case_sensitive=False, help="A viewer looks; an operator also acts and reads the audit."),
    ] = Role.VIEWER,
) -> None:
    """Add an account."""
    from dicom_node.store.accounts import Accounts

    with writing(config) as (store, actor):
        Accounts(store).check_free(name)
        Accounts(store).add(name, role, _password(), actor)
    typer.echo(f"Added {name.lower()} as {role}.")


@app.command()
def password(name: Name, config: ConfigFile) -> None:
    """Set a new password, which ends the account's sessions."""
    from dicom_node.store.accounts import Accounts

    with writing(config) as (store, actor):
        Accounts(store).set_password(Accounts(store).existing(name).name, _password(), actor)
    typer.echo("The password is changed.")


@app.command()
def role(
    name: Name,
    role: Annotated[Role, typer.Argument(case_sensitive=False, metavar="viewer|operator")],
    config: ConfigFile,
) -> None:
    """Change an account's role, at once."""
    from dicom_node.store.accounts import Accounts

    with writing(config) as (store, actor):
        Accounts(store).set_role(name, role, actor)
    typer.echo(f"{name.lower()} is now {role}.")


@app.command()
def remove(name: Name, config: ConfigFile) -> None:
    """Remove an account, and end its sessions."""
    from dicom_node.store.accounts import Accounts

    with writing(config) as (store, actor):
        Accounts(store).remove(name, actor)
    typer.echo(f"Removed {name.lower()}.")


@app.command("list")
def list_(config: ConfigFile) -> None:
    """List the accounts."""
    from dicom_node.store.accounts import Accounts

    with writing(config) as (store, _):
        print_table(("Name", "Role"), ((account.name, account.role) for account in Accounts(store).all()))
