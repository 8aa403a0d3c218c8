# Pausedesk without graphs. docs/deploying.md shows how to build on it with yours.
ARG PYTHON=3.13

FROM python:${PYTHON}-slim AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/pausedesk UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
# The environment has a pip of its own, so that `pip install` in a later image lands beside Pausedesk.
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0 && python -m venv /opt/pausedesk
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --locked --inexact --no-dev --no-install-project
COPY . .
RUN /opt/uv/bin/uv sync --locked --inexact --no-dev --no-editable

FROM python:${PYTHON}-slim
RUN useradd --uid 10001 --create-home pausedesk
COPY --from=build /opt/pausedesk /opt/pausedesk
ENV PATH=/opt/pausedesk/bin:$PATH PAUSEDESK_LOG_FORMAT=json
WORKDIR /project
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["python", "-I", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["pausedesk"]
CMD ["serve", "--host", "0.0.0.0"]
