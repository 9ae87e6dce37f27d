"""The console's page, and the routes from which it gets its data. They are no public API."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.responses import HTMLResponse, JSONResponse

from cfsql.serving.client import Live
from cfsql.serving.console import page
from cfsql.serving.console.search import Search
from cfsql.serving.console.shop import Shop
from cfsql.serving.console.status import status
from cfsql.serving.console.view import View
from cfsql.serving.console.why_not import why_not
from cfsql.serving.http.gate import COOKIE, console_pass
from cfsql.serving.http.models import Query, RecommendQuery
from cfsql.serving.http.routes import Lane


class ViewQuery(RecommendQuery):
    product: str | None = None
    why: str | None = None

    def view(self, live: Live) -> View:
        return View(live, self.placement, self.user, self.item, self.product, self.filter)


class TextQuery(Query):
    text: str = ""


def add_console(routes: APIRouter, live: Live, token: str | None) -> None:
    lane, shop, finder = Lane(2), Shop(live.target), Search(live.target)
    hidden: dict[str, Any] = {"include_in_schema": False}

    async def answer(call: Any, *given: Any) -> Response:
        found = jsonable_encoder(await lane(call, *given))
        return JSONResponse(found, headers={"Cache-Control": "no-store"})

    def one_list(asked: ViewQuery) -> dict[str, Any]:
        view = asked.view(live)
        listed = view.listed(asked.n, asked.after)
        return {
            "items": shop.with_pictures(listed),
            "next": listed.next,
            "note": view.note,
            "why": asked.why and why_not(view, asked.why, asked.n),
        }

    @routes.get("/", **hidden)
    async def console() -> Response:
        return HTMLResponse(page.OPEN, headers=page.HEADERS)

    @routes.post("/session", **hidden)
    async def sign_in(request: Request) -> Response:
        """Whoever gets here has brought the token. With no path, a cookie keeps to the sub-path."""
        response = Response(status_code=204)
        is_secure = request.url.scheme == "https"
        secret = console_pass(token or "")
        response.set_cookie(COOKIE, secret, path=None, secure=is_secure, httponly=True)
        return response

    @routes.get("/console/setting", **hidden)
    async def setting(request: Request) -> Response:
        asked = ViewQuery.of(request)
        return await answer(shop.setting, asked.view(live), asked.why)

    @routes.get("/console/list", **hidden)
    async def listed(request: Request) -> Response:
        return await answer(one_list, ViewQuery.of(request))

    @routes.get("/console/search", **hidden)
    async def search(request: Request) -> Response:
        return await answer(finder.find, TextQuery.of(request).text)

    @routes.get("/console/values", **hidden)
    async def values(request: Request) -> Response:
        return await answer(shop.values_of, TextQuery.of(request).text)

    @routes.get("/console/status", **hidden)
    async def nights_and_results() -> Response:
        return await answer(status, live.target)
